package shop.books;

import ledger.Ledger;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration
public class Books {

    @Bean
    public Ledger ledger() {
        return new Ledger();
    }
}
