package shop.quotes;

import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class Quotes {

    @PostMapping("/quotes/{id}")
    public String ask() {
        return "quote";
    }
}
