package ledger;

import org.springframework.stereotype.Component;

/** No scan finds it; another jar's configuration makes it. */
@Component
public class Ledger {}
