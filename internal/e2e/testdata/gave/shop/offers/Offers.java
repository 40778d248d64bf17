package shop.offers;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class Offers {

    @GetMapping("/offers")
    public String list() {
        return "offers";
    }
}
