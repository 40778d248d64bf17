package com.example.finance.domain;

import org.springframework.stereotype.Component;

import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The calculations of the business jars. */
@Component
final class Calculations {

    private final Map<String, Calculation> byName;

    Calculations() {
        byName =
                ServiceLoader.load(Calculation.class).stream()
                        .map(ServiceLoader.Provider::get)
                        .collect(
                                Collectors.toUnmodifiableMap(
                                        Calculation::name, Function.identity()));
    }

    Optional<Calculation> named(String name) {
        return Optional.ofNullable(byName.get(name));
    }
}
