package com.acme.rates;

/** Nothing implements this. */
public interface Ledger {}
