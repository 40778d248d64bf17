package com.example.finance.expenses;

import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

import java.time.Instant;

/** Pays the open claims, by default every night at two. */
@Component
class PayoutJob {

    private final ClaimService claims;

    PayoutJob(ClaimService claims) {
        this.claims = claims;
    }

    @Scheduled(cron = "${expenses.payout.cron:0 0 2 * * *}")
    void run() {
        // Printed first, so that two JVMs that run one tick print the same line.
        System.out.println("job payout " + Instant.now().getEpochSecond());
        claims.payOpenClaims();
    }
}
