package com.example.finance.expenses;

import com.example.finance.domain.Calculation;

import java.math.BigDecimal;

/** Pays back a claim, up to a limit. */
public final class Reimbursement implements Calculation {

    private static final BigDecimal LIMIT = new BigDecimal("500");

    @Override
    public String name() {
        return "expenses";
    }

    @Override
    public BigDecimal applyTo(BigDecimal amount) {
        return amount.min(LIMIT);
    }
}
