package dev.oodrel.runtime;

import java.lang.annotation.Annotation;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Finds what Spring keeps for a session, and would not make again for one that carries over. */
final class SessionBeans {
    private static final String SECURITY = "org.springframework.security.";
    private static final String VALUE = "org.springframework.beans.factory.annotation.Value";

    private SessionBeans() {}

    /** The attribute may be a bean of the session's scope. Its copy is not wired again. */
    static void checkWiring(String name, Object attribute, Generation from, Generation to)
            throws ReflectiveOperationException {
        if (!Reflect.test(from.spring.context, "containsBeanDefinition", name)
                || !(attribute.getClass().getClassLoader() instanceof GenerationLoader)
                || attribute.getClass().getName().contains("$$")) {
            return;
        }
        Class<?> before = attribute.getClass();
        Class<?> after = Class.forName(before.getName(), false, to.loader);
        if (!Converter.layoutOf(before).equals(Converter.layoutOf(after))) {
            throw new Obstacle("it is a bean whose fields change");
        }
        if (!valuesOf(before, from).equals(valuesOf(after, to))) {
            throw new Obstacle("it is a bean whose @Value changes");
        }
    }

    private static List<String> valuesOf(Class<?> type, Generation generation)
            throws ReflectiveOperationException {
        List<Annotation> annotations = new ArrayList<>();
        for (Field field : Reflect.fields(type)) {
            Collections.addAll(annotations, field.getAnnotations());
        }
        List<Executable> takers = new ArrayList<>(Arrays.asList(type.getDeclaredConstructors()));
        Collections.addAll(takers, type.getMethods());
        for (Executable taker : takers) {
            Collections.addAll(annotations, taker.getAnnotations());
            for (Annotation[] ofParameter : taker.getParameterAnnotations()) {
                Collections.addAll(annotations, ofParameter);
            }
        }
        List<String> values = new ArrayList<>();
        for (Annotation annotation : annotations) {
            if (annotation.annotationType().getName().equals(VALUE)) {
                Object text = annotation.annotationType().getMethod("value").invoke(annotation);
                values.add(
                        (String)
                                Reflect.call(
                                        generation.spring.environment,
                                        "resolvePlaceholders",
                                        text));
            }
        }
        Collections.sort(values); // reflection lists methods in no fixed order
        return values;
    }

    /** A new registry would not know these logins, and so could neither count nor end them. */
    static void checkNoneRegistered(Spring spring) throws IllegalAccessException {
        List<Object> chains = new ArrayList<>();
        for (Object bean : spring.singletons().values()) {
            if (Reflect.is(bean, SECURITY + "web.SecurityFilterChain")) {
                chains.add(bean);
            } else if (Reflect.is(bean, SECURITY + "web.FilterChainProxy")) {
                chains.addAll(Reflect.list(bean, "getFilterChains"));
            }
        }
        for (Object chain : chains) {
            for (Object filter : Reflect.list(chain, "getFilters")) {
                if (Reflect.is(filter, SECURITY + "web.session.ConcurrentSessionFilter")) {
                    checkEmpty(Reflect.get(filter, "sessionRegistry"));
                }
            }
        }
    }

    private static void checkEmpty(Object registry) {
        if (Reflect.is(registry, SECURITY + "core.session.SessionRegistryImpl")
                && !Reflect.list(registry, "getAllPrincipals").isEmpty()) {
            throw new Obstacle(
                    "Spring Security's SessionRegistry has logins, which a new one would not know");
        }
    }
}
