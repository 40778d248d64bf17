package com.example.finance.expenses;

import com.example.finance.domain.claims.Claim;

import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.server.ResponseStatusException;

import java.math.BigDecimal;
import java.security.Principal;

/** The page on which people see and submit their own claims. */
@Controller
class ClaimController {

    private final ClaimService claims;

    ClaimController(ClaimService claims) {
        this.claims = claims;
    }

    @GetMapping("/claims")
    String show(Principal user, Model model) {
        model.addAttribute("claims", claims.claimsOf(user.getName()));
        return "expenses/claims";
    }

    @PostMapping("/claims")
    String submit(Principal user, @RequestParam String purpose, @RequestParam BigDecimal amount) {
        if (purpose.isBlank() || purpose.length() > Claim.MAX_PURPOSE) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST,
                    "the purpose must be 1 to " + Claim.MAX_PURPOSE + " characters");
        }
        if (amount.signum() <= 0) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "the amount must be above 0");
        }
        claims.submit(user.getName(), purpose, amount);
        return "redirect:/claims";
    }
}
