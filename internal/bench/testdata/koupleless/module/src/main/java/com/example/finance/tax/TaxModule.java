package com.example.finance.tax;

import com.example.finance.domain.Ledger;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Import;

/** A Koupleless module is a Spring Boot application of its own. */
@SpringBootApplication
@Import(Ledger.class)
public class TaxModule {

    public static void main(String[] args) {
        SpringApplication.run(TaxModule.class, args);
    }
}
