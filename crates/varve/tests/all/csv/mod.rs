//! `varve import` and `varve export`.
