package com.example.finance.tax;

import com.example.finance.domain.Ledger;

import org.springframework.stereotype.Service;

import java.io.IOException;
import java.math.BigDecimal;

@Service
class InvoiceService {

    record Invoice(BigDecimal net, BigDecimal tax, BigDecimal gross) {}

    private final SalesTax salesTax;
    private final Ledger ledger;

    InvoiceService(Ledger ledger) throws IOException {
        this.salesTax = new SalesTax();
        this.ledger = ledger;
    }

    Invoice invoiceFor(BigDecimal amount) {
        ledger.check(amount);
        BigDecimal net = ledger.round(amount);
        BigDecimal tax = ledger.round(salesTax.applyTo(net));
        return new Invoice(net, tax, net.add(tax));
    }
}
