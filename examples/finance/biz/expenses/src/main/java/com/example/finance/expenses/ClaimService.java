package com.example.finance.expenses;

import com.example.finance.domain.Ledger;
import com.example.finance.domain.claims.Claim;
import com.example.finance.domain.claims.ClaimRepository;

import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

import java.math.BigDecimal;
import java.util.List;

@Service
class ClaimService {

    private final Reimbursement reimbursement = new Reimbursement();
    private final ClaimRepository claims;
    private final Ledger ledger;

    ClaimService(ClaimRepository claims, Ledger ledger) {
        this.claims = claims;
        this.ledger = ledger;
    }

    @Transactional
    public void submit(String claimant, String purpose, BigDecimal amount) {
        ledger.check(amount);
        BigDecimal refund = ledger.round(reimbursement.applyTo(amount));
        claims.save(new Claim(claimant, purpose, refund));
    }

    @Transactional(readOnly = true)
    public List<Claim> claimsOf(String claimant) {
        return claims.findByClaimantOrderById(claimant);
    }

    @Transactional
    public void payOpenClaims() {
        claims.findByPaidFalse().forEach(Claim::pay);
    }
}
