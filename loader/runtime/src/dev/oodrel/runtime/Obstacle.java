package dev.oodrel.runtime;

/** Says why a reload might not equal a plain start. That is no fault of the release. */
final class Obstacle extends RuntimeException {
    private static final long serialVersionUID = 1;

    Obstacle(String why) {
        super(why, null, false, false);
    }
}
