package com.example.finance.domain;

import dev.oodrel.reload.Reloadable;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.PropertySource;

import java.util.Currency;

/** Plugs the domain into a platform that has never heard of it. */
@AutoConfiguration
@PropertySource("classpath:knowledge/ledger.properties")
class FinanceAutoConfiguration {

    @Bean
    Reloadable<Calculations> calculations() {
        return Reloadable.start(Calculations::new);
    }

    @Bean
    CalculationController calculationController(
            Reloadable<Calculations> calculations, @Value("${ledger.currency}") Currency currency) {
        return new CalculationController(calculations, currency);
    }
}
