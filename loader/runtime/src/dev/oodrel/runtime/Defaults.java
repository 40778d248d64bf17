package dev.oodrel.runtime;

import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.ConcurrentHashMap;

/** The time zone and the locales that one generation's code has set. They are the whole JVM's. */
final class Defaults {
    private final Map<String, String> set = new ConcurrentHashMap<>();
    private final Generation generation;

    Defaults(Generation generation) {
        this.generation = generation;
    }

    void setsZone(TimeZone zone) {
        sets("the time zone", zone == null ? "" : zone.getID());
    }

    void setsLocale(Locale.Category category, Locale locale) {
        sets("the locale for " + category, String.valueOf(locale));
    }

    /** A candidate may only repeat what the serving generation has set. */
    private void sets(String what, String value) {
        String maker = OwnThreads.maker(new Throwable().getStackTrace());
        if (Launcher.libraries == null || !OwnWork.isOwn(maker)) {
            return;
        }
        if (!generation.serves() && !value.equals(Generations.serving.defaults.set.get(what))) {
            throw generation.refuse(maker + " changes " + what + " of the whole JVM");
        }
        set.put(what, value);
    }

    void checkAgainst(Defaults serving) {
        String what = Settings.firstDifference(serving.set, set);
        if (what != null) {
            throw new Obstacle(
                    "the old code has set "
                            + what
                            + " of the whole JVM, and the new code does not");
        }
    }
}
