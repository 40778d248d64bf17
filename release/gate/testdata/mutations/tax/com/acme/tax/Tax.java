package com.acme.tax;

import com.acme.rates.Rates;

import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class Tax implements Rates {

    @GetMapping("/tax/{id}")
    String tax(@PathVariable("id") String id) {
        return "tax " + id;
    }

    @Bean
    static String currency() {
        return "EUR";
    }
}
