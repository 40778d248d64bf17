package com.example.finance.domain;

import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The calculations of the business jars that one class loader sees. */
final class Calculations {

    private final Map<String, Calculation> byName;

    Calculations(ClassLoader loader) {
        byName =
                ServiceLoader.load(Calculation.class, loader).stream()
                        .map(ServiceLoader.Provider::get)
                        .collect(
                                Collectors.toUnmodifiableMap(
                                        Calculation::name, Function.identity()));
    }

    Optional<Calculation> named(String name) {
        return Optional.ofNullable(byName.get(name));
    }
}
