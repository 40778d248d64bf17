package shop.flat;

import org.springframework.stereotype.Component;

@Component
public class Flat {}
