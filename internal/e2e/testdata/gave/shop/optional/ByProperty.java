package shop.optional;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Configuration;

@ConditionalOnProperty(
        name = {"a", "b"},
        matchIfMissing = false)
@Configuration
public class ByProperty {}
