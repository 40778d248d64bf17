package com.example.finance.domain;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Currency;

/** The rules for amounts, which all business jars share. */
@Component
public class Ledger {

    /** Bounds the digits on each side of the point: rounding 1e999999999 would exhaust the JVM. */
    private static final int MAX_DIGITS = 15;

    private final Currency currency;

    Ledger(@Value("${ledger.currency}") Currency currency) {
        this.currency = currency;
    }

    public Currency currency() {
        return currency;
    }

    /** Refuses an amount from a request that is not safe to calculate with. */
    public void check(BigDecimal amount) {
        if (amount.scale() > MAX_DIGITS
                || amount.abs().compareTo(BigDecimal.TEN.pow(MAX_DIGITS)) >= 0) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST, "the amount has too many digits");
        }
    }

    /** Rounds to the currency's smallest unit. */
    public BigDecimal round(BigDecimal amount) {
        return amount.setScale(currency.getDefaultFractionDigits(), RoundingMode.HALF_EVEN);
    }
}
