package com.example.finance.domain;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.PropertySource;
import org.springframework.core.Ordered;

/** Plugs the domain and the business jars into a platform that has never heard of them. */
@AutoConfiguration
@AutoConfigureOrder(Ordered.HIGHEST_PRECEDENCE) // Spring Boot's defaults yield to what came first.
@AutoConfigurationPackage // Entities and repositories are the domain's alone.
@ComponentScan("com.example.finance")
@PropertySource("classpath:knowledge/ledger.properties")
class FinanceAutoConfiguration {}
