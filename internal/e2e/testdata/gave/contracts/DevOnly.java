package contracts;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.springframework.context.annotation.Profile;

@Profile("dev")
@Retention(RetentionPolicy.RUNTIME)
public @interface DevOnly {}
