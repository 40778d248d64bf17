package dev.oodrel.runtime;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Describes why a start failed, and which jars had a part in it. */
final class Failure {

    private static final int MOST_CAUSES = 30;
    private static final Pattern CLASS_NAME =
            Pattern.compile("(?:[a-z_]\\w*+\\.){1,20}+[A-Z][\\w$]*+");
    private static final Pattern FRAMEWORK =
            Pattern.compile("(java|jdk|sun|org\\.springframework\\.(?!samples)).*");

    private Failure() {}

    /** Both lists begin at the root cause. */
    static Json describe(Throwable failure) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable at = failure; at != null && chain.size() < MOST_CAUSES; at = at.getCause()) {
            chain.add(0, at);
        }
        List<String> causes = new ArrayList<>();
        Set<String> sources = new LinkedHashSet<>();
        for (Throwable cause : chain) {
            causes.add(cause.toString());
            for (StackTraceElement frame : cause.getStackTrace()) {
                sources.add(sourceOf(frame.getClassName()));
            }
            if (Reflect.is(cause, "org.springframework.beans.factory.BeanCreationException")) {
                sources.add(sourceOfBean(Reflect.call(cause, "getBeanName")));
            }
            Matcher named = CLASS_NAME.matcher(cause.toString());
            while (named.find()) {
                sources.add(sourceOf(named.group()));
            }
        }
        sources.remove("");
        return Json.object("causes", causes, "sources", sources);
    }

    private static String sourceOf(String className) {
        return FRAMEWORK.matcher(className).matches()
                ? ""
                : Spring.sourceOf(Reflect.type(className));
    }

    private static String sourceOfBean(Object name) {
        try {
            Object factory = Reflect.call(Generation.current().spring.context, "getBeanFactory");
            return Spring.sourceOf(Inventory.declarerOf(factory, name));
        } catch (RuntimeException | LinkageError e) {
            return ""; // it may be what is broken
        }
    }
}
