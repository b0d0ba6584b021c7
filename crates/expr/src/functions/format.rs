//! FORMAT: a number written as a locale writes it.

use varve_types::{Datum, Decimal, Level, Rounding};

use super::arguments::{Arguments, Outcome, optional};
use super::numeric::round_double;
use super::{Function, Locale, function};
use crate::{convert, errors};

pub(super) const FUNCTIONS: &[Function] =
    &[function("format", 2..=3, |b| b.ascii(b.chars([0]) * 4 / 3 + 32), format)];

struct Notation {
    point: char,
    separator: &'static str,
    /// The digits in each group but the last, which has three.
    group: usize,
    locales: &'static str,
}

const fn notation(point: char, separator: &'static str, group: usize, locales: &'static str) -> Notation {
    Notation { point, separator, group, locales }
}

const NOTATIONS: &[Notation] = &[
    notation(
        '.',
        ",",
        3,
        "en_US ar_AE ar_BH ar_DZ ar_EG ar_IN ar_IQ ar_JO ar_KW ar_LB ar_LY ar_MA ar_OM ar_QA ar_SD ar_SY ar_TN \
         ar_YE en_AU en_CA en_GB en_NZ en_PH en_ZA en_ZW es_DO es_GT es_HN es_MX es_NI es_PA es_PE es_PR es_SV \
         es_US gu_IN he_IL hi_IN ja_JP ko_KR ms_MY th_TH ur_PK zh_CN zh_HK zh_TW",
    ),
    notation(
        ',',
        ".",
        3,
        "be_BY da_DK de_BE de_DE de_LU es_AR es_BO es_CL es_CO es_EC es_ES es_PY es_UY es_VE fo_FO hu_HU id_ID \
         is_IS lt_LT mn_MN nb_NO no_NO ro_RO ru_UA sq_AL tr_TR uk_UA vi_VN",
    ),
    notation(
        ',',
        "",
        3,
        "ca_ES de_AT el_GR eu_ES fr_BE fr_CA fr_CH fr_FR fr_LU gl_ES hr_HR it_IT nl_BE nl_NL pl_PL pt_BR pt_PT \
         sl_SI",
    ),
    notation(',', " ", 3, "cs_CZ es_CR et_EE fi_FI lv_LV mk_MK ru_RU sk_SK sv_FI sv_SE"),
    notation('.', "", 3, "ar_SA sr_RS"),
    notation(',', "\0", 3, "bg_BG"),
    notation(',', "'", 3, "it_CH rm_CH"),
    notation('.', "'", 3, "de_CH"),
    notation('.', ",", 2, "en_IN ta_IN te_IN"),
];

fn chosen_notation(args: &Arguments<'_, '_>) -> Outcome<&'static Notation> {
    let name = if args.count() > 2 { optional(args.text(2))?.unwrap_or(b"NULL") } else { b"en_US" };
    let is_named = |locale: &str| locale.as_bytes().eq_ignore_ascii_case(name);
    Ok(NOTATIONS.iter().find(|notation| notation.locales.split(' ').any(is_named)).unwrap_or_else(|| {
        args.cx.diagnostics.push(Level::Warning, Locale::unknown(&String::from_utf8_lossy(name)));
        &NOTATIONS[0]
    }))
}

fn format<'a>(args: &Arguments<'_, 'a>) -> Outcome<Datum<'a>> {
    let places = args.length(1)?.min(Decimal::MAX_SCALE.into());
    let (notation, value) = (chosen_notation(args)?, args.number(0)?);
    let plain = match value.as_decimal() {
        Some(exact) => {
            let rounded = exact.round(places as i32, Rounding::HalfAwayFromZero);
            Datum::Decimal(&rounded.ok_or_else(|| errors::overflow(&args.exprs[0].ty, "format()"))?).to_text()
        }
        None => round_double(convert::to_f64(value, args.cx)?, places as i32, Rounding::HalfAwayFromZero)
            .to_string(),
    };
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let mut text = String::new();
    for (at, character) in whole.char_indices() {
        text.push(character);
        if character != '-'
            && (whole.len() - at).checked_sub(4).is_some_and(|rest| rest % notation.group == 0)
        {
            text += notation.separator;
        }
    }
    if places > 0 {
        text += &format!("{}{fraction:0<places$.places$}", notation.point);
    }
    args.string(&text)
}
