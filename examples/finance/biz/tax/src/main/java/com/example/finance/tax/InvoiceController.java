package com.example.finance.tax;

import com.example.finance.tax.InvoiceService.Invoice;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

import java.math.BigDecimal;

@RestController
class InvoiceController {

    private final InvoiceService invoices;

    InvoiceController(InvoiceService invoices) {
        this.invoices = invoices;
    }

    @GetMapping("/finance/tax/invoice")
    Invoice invoice(@RequestParam BigDecimal amount) {
        return invoices.invoiceFor(amount);
    }
}
