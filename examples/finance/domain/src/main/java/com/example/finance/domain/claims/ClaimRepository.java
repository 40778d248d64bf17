package com.example.finance.domain.claims;

import org.springframework.data.repository.CrudRepository;

import java.util.List;

public interface ClaimRepository extends CrudRepository<Claim, Long> {

    List<Claim> findByClaimantOrderById(String claimant);

    List<Claim> findByPaidFalse();
}
