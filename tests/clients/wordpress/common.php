<?php
// Loads the site that is in the current directory, with no mail and no requests of its own.

$_SERVER += ['HTTP_HOST' => '127.0.0.1', 'SERVER_NAME' => '127.0.0.1', 'REQUEST_URI' => '/', 'REQUEST_METHOD' => 'GET'];

function always(callable $answer): array
{
    return [10 => [['function' => $answer, 'accepted_args' => 0]]];
}

$wp_filter = [
    'pre_wp_mail' => always(fn () => true),
    'pre_http_request' => always(fn () => new WP_Error('offline')),
    // WordPress stops with status 0 when it cannot connect.
    'wp_die_handler' => always(fn () => fn ($message) => fail(print_r($message, true))),
];

function fail(string $message): never
{
    fwrite(STDERR, "FAILED: $message\n");
    exit(1);
}

function check(string $name, mixed $expected, mixed $actual): void
{
    if ($expected !== $actual) {
        fail("$name: expected " . json_encode($expected) . ', got ' . json_encode($actual));
    }
    echo "ok: $name\n";
}

require getcwd() . '/site/wp-load.php';
require_once ABSPATH . 'wp-admin/includes/upgrade.php';
