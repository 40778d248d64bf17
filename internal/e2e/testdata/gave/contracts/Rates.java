package contracts;

public interface Rates {}
