package com.example.tax;

import com.example.domain.Money;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class TaxController {

    @GetMapping("/tax")
    Money tax(@RequestParam long cents) {
        return new Money(cents).percent(19);
    }
}
