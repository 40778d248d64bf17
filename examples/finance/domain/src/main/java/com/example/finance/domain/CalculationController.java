package com.example.finance.domain;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

import java.math.BigDecimal;
import java.util.Currency;
import java.util.regex.Pattern;

@RestController
class CalculationController {

    /** A reference is printed, so it must not be able to forge a line. */
    private static final Pattern REFERENCE = Pattern.compile("[A-Za-z0-9-]{1,64}");

    record Answer(String calculation, BigDecimal amount, BigDecimal result, Currency currency) {}

    private final Calculations calculations;
    private final Ledger ledger;

    CalculationController(Calculations calculations, Ledger ledger) {
        this.calculations = calculations;
        this.ledger = ledger;
    }

    @GetMapping("/finance/{name}")
    Answer calculate(@PathVariable String name, @RequestParam BigDecimal amount) {
        Calculation calculation =
                calculations
                        .named(name)
                        .orElseThrow(
                                () ->
                                        new ResponseStatusException(
                                                HttpStatus.NOT_FOUND, "no calculation " + name));
        ledger.check(amount);
        BigDecimal result = ledger.round(calculation.applyTo(amount));
        return new Answer(name, amount, result, ledger.currency());
    }

    /** Stands in for a side effect, so that a load test can count duplicated requests. */
    @PostMapping("/finance/{name}")
    Answer book(
            @PathVariable String name,
            @RequestParam BigDecimal amount,
            @RequestParam String reference) {
        if (!REFERENCE.matcher(reference).matches()) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST,
                    "the reference must be 1 to 64 letters, digits or dashes");
        }
        Answer answer = calculate(name, amount);
        System.out.println("booked " + reference);
        return answer;
    }
}
