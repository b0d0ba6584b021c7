<?php
require __DIR__ . '/common.php';

function titles(array $query): array
{
    return wp_list_pluck((new WP_Query($query))->posts, 'post_title');
}

$EZSQL_ERROR = [];
check('the administrator logs in', 1, wp_authenticate('admin', 'secret')->ID);
wp_set_current_user(1);
wp_delete_post(1, true);

$drinks = wp_insert_term('Drinks', 'category')['term_id'];
foreach (range(1, 12) as $number) {
    $ids[$number] = wp_insert_post([
        'post_title' => "Post $number",
        'post_content' => $number % 4 ? 'Plain tea' : 'Un café, s’il vous plaît 😀',
        'post_status' => 'publish',
        'post_date' => sprintf('2020-%02d-15 10:00:00', $number),
        'post_category' => $number % 2 ? [] : [$drinks],
        'tags_input' => $number > 10 ? ['late'] : [],
        'meta_input' => ['price' => $number * 5],
    ]);
}
wp_insert_post(['post_title' => 'A draft']);
wp_update_post(['ID' => $ids[1], 'post_content' => 'Green tea']);
wp_insert_comment(['comment_post_ID' => $ids[4], 'comment_content' => 'Merci', 'comment_approved' => 1]);
update_option('blogname', 'Layers');
set_transient('stale', 'value', 1);
update_option('_transient_timeout_stale', 1);
delete_expired_transients(true);
wp_cache_flush();

check('text is kept', 'Un café, s’il vous plaît 😀', get_post($ids[4])->post_content);
check('a search ignores accents', ['Post 12', 'Post 8', 'Post 4'], titles(['s' => 'cafe']));
$page = new WP_Query(['posts_per_page' => 5, 'paged' => 3, 'post_status' => 'publish']);
check('paging counts every post', [12, 2], [$page->found_posts, $page->post_count]);
check('a category and a tag', ['Post 12'], titles(['cat' => $drinks, 'tag' => 'late']));
check('a month', ['Post 3'], titles(['year' => 2020, 'monthnum' => 3]));
check('numbers in text', ['Post 1', 'Post 2'], titles([
    'meta_query' => [['key' => 'price', 'value' => 10, 'compare' => '<=', 'type' => 'NUMERIC']],
    'meta_key' => 'price',
    'orderby' => 'meta_value_num',
    'order' => 'ASC',
]));
check('archives', 12, substr_count(wp_get_archives(['echo' => false]), '<li>'));
check('counts', [6, '1', '1'], [get_term($drinks)->count, get_comments_number($ids[4]), wp_count_posts()->draft]);
check('users', 1, count_users()['total_users']);
check('an edit leaves a revision', 1, count(wp_get_post_revisions($ids[1])));
check('options', ['Layers', false], [get_option('blogname'), get_option('_transient_stale')]);

define('WP_USE_THEMES', true);
wp('s=green');
ob_start();
require ABSPATH . WPINC . '/template-loader.php';
check('the page of a search shows its post', true, str_contains(ob_get_clean(), '>Post 1<'));
check('no statement fails', [], $EZSQL_ERROR);
