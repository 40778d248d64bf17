package com.example.finance.domain;

import java.math.BigDecimal;

/**
 * What a business jar implements and lists in {@code META-INF/services}. One instance is made when
 * the jar is loaded and serves all requests, so a constructor that throws fails the start or the
 * reload.
 */
public interface Calculation {

    /** The unique name under which this is served: {@code /finance/NAME}. */
    String name();

    /** The result for an amount in the ledger's currency, before rounding. */
    BigDecimal applyTo(BigDecimal amount);
}
