package dev.oodrel.runtime;

import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Finds the properties of an application under which two generations would disturb each other. */
final class Settings {
    /** Each row is a pattern for NAME=VALUE, and what is wrong with it. */
    private static final String[][] HAZARDS = {
        {
            ".*=jdbc:(h2:mem:\\w|hsqldb:mem:|derby:memory:).*",
            "names a database in memory, which a start would find empty"
        },
        {
            "spring\\.datasource\\.generate.?unique.?name=false",
            "names a database in memory, which a start would find empty"
        },
        {
            "(spring\\.jmx|server\\.tomcat\\.mbeanregistry)\\.enabled=true",
            "registers MBeans, whose names are the whole JVM's"
        },
        {".*\\.cache\\.region\\.factory.class=.+", "sets up a cache that is the whole JVM's"},
        {
            "spring\\.ssl\\.bundle\\..*\\.reload.?on.?update=true",
            "watches a certificate for a connector that a reload replaces"
        },
    };

    private static final Pattern DROPS_TABLES =
            Pattern.compile(".*\\.(ddl.?auto|hbm2ddl\\.auto|database\\.action)=(create|.*drop.*)");

    /** The logging system is set up once, by the first generation. */
    private static Map<String, String> logging;

    private Settings() {}

    /** Notes an obstacle of the first generation, and ends the start of a later one. */
    static void check(Generation generation) {
        Map<String, String> properties = read(generation.spring.environment);
        String why = hazardIn(properties);
        properties
                .keySet()
                .removeIf(
                        name ->
                                !name.matches(
                                        "logging\\..*|debug|trace|spring\\.application\\.name|spring\\.output\\.ansi\\..*"));
        if (generation.isFirst()) {
            logging = properties;
        }
        String changed = firstDifference(logging, properties);
        if (changed != null) {
            why = "the property " + changed + " changes, and logging is set up once for a JVM";
        }
        if (why != null && generation.isFirst()) {
            generation.obstruct(why);
        } else if (why != null) {
            throw generation.refuse(why);
        }
    }

    private static String hazardIn(Map<String, String> properties) {
        // Without a URL, each generation has a database of its own.
        boolean sharesDatabase =
                properties.values().stream().anyMatch(value -> value.startsWith("jdbc:"));
        for (Map.Entry<String, String> property : properties.entrySet()) {
            String line = property.toString().toLowerCase(Locale.ROOT);
            if (sharesDatabase && DROPS_TABLES.matcher(line).matches()) {
                return "the property "
                        + property.getKey()
                        + " drops the tables that the other generation uses";
            }
            for (String[] hazard : HAZARDS) {
                if (line.matches(hazard[0])) {
                    return "the property " + property.getKey() + " " + hazard[1];
                }
            }
        }
        return null;
    }

    /** Returns the value that wins for each name. Variables count under their property's name. */
    private static Map<String, String> read(Object environment) {
        Map<String, String> properties = new TreeMap<>();
        for (Object source : (Iterable<?>) Reflect.call(environment, "getPropertySources")) {
            if (!Reflect.is(source, "org.springframework.core.env.EnumerablePropertySource")) {
                continue;
            }
            for (Object name : Reflect.list(source, "getPropertyNames")) {
                String text = String.valueOf(Reflect.call(source, "getProperty", name));
                if (text.contains("${")) {
                    text = (String) Reflect.call(environment, "resolvePlaceholders", text);
                }
                properties.putIfAbsent(
                        name.toString().toLowerCase(Locale.ROOT).replace('_', '.'), text.trim());
            }
        }
        return properties;
    }

    /** Returns a name whose value differs, or null. */
    static String firstDifference(Map<String, String> before, Map<String, String> after) {
        Set<String> names = new TreeSet<>(before.keySet());
        names.addAll(after.keySet());
        names.removeIf(name -> Objects.equals(before.get(name), after.get(name)));
        return names.isEmpty() ? null : names.iterator().next();
    }
}
