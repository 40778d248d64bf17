package com.example.finance.domain.claims;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;

import java.math.BigDecimal;

/** What the company pays back to someone for one expense. */
@Entity
public class Claim {

    /** The width of the column. */
    public static final int MAX_PURPOSE = 200;

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private Long id;

    private String claimant;
    private String purpose;
    private BigDecimal refund;
    private boolean paid;

    /** For JPA. */
    protected Claim() {}

    public Claim(String claimant, String purpose, BigDecimal refund) {
        this.claimant = claimant;
        this.purpose = purpose;
        this.refund = refund;
    }

    public String getPurpose() {
        return purpose;
    }

    public BigDecimal getRefund() {
        return refund;
    }

    public boolean isPaid() {
        return paid;
    }

    public void pay() {
        paid = true;
    }
}
