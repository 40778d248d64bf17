package com.acme.rates;

public interface Rates {}
