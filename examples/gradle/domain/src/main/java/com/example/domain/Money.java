package com.example.domain;

public record Money(long cents) {

    public Money percent(int rate) {
        return new Money(cents * rate / 100);
    }
}
