package com.example.finance.tax;

import com.example.finance.domain.Calculation;

import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.Properties;

/** The tax on a net amount, at the rate that this jar was built with. */
public final class SalesTax implements Calculation {

    private final BigDecimal rate;

    public SalesTax() throws IOException {
        Properties settings = new Properties();
        try (InputStream in = SalesTax.class.getResourceAsStream("tax.properties")) {
            settings.load(in);
        }
        rate = new BigDecimal(settings.getProperty("rate"));
        if (rate.signum() < 0 || rate.compareTo(BigDecimal.ONE) > 0) {
            throw new IllegalArgumentException(
                    "the tax rate must be between 0 and 1, but is " + rate);
        }
    }

    @Override
    public String name() {
        return "tax";
    }

    @Override
    public BigDecimal applyTo(BigDecimal amount) {
        return amount.multiply(rate);
    }
}
