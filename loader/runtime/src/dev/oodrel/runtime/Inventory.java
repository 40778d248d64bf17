package dev.oodrel.runtime;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Lists what each jar gave to Spring. It makes no bean that does not exist yet. */
final class Inventory {

    private static final String ANNOTATED =
            "org.springframework.beans.factory.annotation.AnnotatedBeanDefinition";
    private static final String[] MAPPINGS = {
        "web.servlet.mvc.method.RequestMappingInfoHandlerMapping",
        "web.reactive.result.method.RequestMappingInfoHandlerMapping"
    };

    private static final class Gave {
        final Set<String> beans = new TreeSet<>();
        final Set<String> routes = new TreeSet<>();
        final Set<String> jobs = new TreeSet<>();
        final Set<String> listeners = new TreeSet<>();
    }

    private final Map<String, Gave> bySource = new TreeMap<>();
    private final Object factory;
    private final Collection<Object> singletons;
    private final List<Class<?>> mappings = springTypes(MAPPINGS);
    private final Class<?> component = Reflect.type("org.springframework.stereotype.Component");

    /** Set if a mapping is yet to be made, so that some routes are not known. */
    private boolean lazyRoutes;

    private Inventory(Spring spring) {
        factory = Reflect.call(spring.context, "getBeanFactory");
        singletons = spring.singletons().values();
    }

    static void report(Generation generation) {
        try {
            generation.report.add("jars", new Inventory(generation.spring).collect());
        } catch (RuntimeException | LinkageError e) {
            generation.report.add("unlisted", e.toString());
        }
    }

    private List<Json> collect() {
        for (Object name : Reflect.list(factory, "getBeanDefinitionNames")) {
            addBean((String) name);
        }
        for (Object mapping : existing(MAPPINGS)) {
            addRoutes(mapping);
        }
        for (Object holder : existing("scheduling.config.ScheduledTaskHolder")) {
            addJobs(holder);
        }
        for (Object quartz : existing("scheduling.quartz.SchedulerFactoryBean")) {
            addQuartzJobs(Reflect.call(quartz, "getScheduler"));
        }
        List<Json> jars = new ArrayList<>();
        bySource.forEach(
                (source, gave) ->
                        jars.add(
                                Json.object(
                                        "source",
                                        source,
                                        "beans",
                                        gave.beans,
                                        "routes",
                                        lazyRoutes ? null : gave.routes,
                                        "jobs",
                                        gave.jobs,
                                        "listeners",
                                        gave.listeners)));
        return jars;
    }

    /** Returns those of these Spring types that the application has. */
    private static List<Class<?>> springTypes(String... names) {
        List<Class<?>> types = new ArrayList<>();
        for (String name : names) {
            types.add(Reflect.type("org.springframework." + name));
        }
        types.removeIf(type -> type == null);
        return types;
    }

    /** Returns the singletons of these Spring types. */
    private List<Object> existing(String... names) {
        List<Class<?>> types = springTypes(names);
        List<Object> beans = new ArrayList<>(singletons);
        beans.removeIf(bean -> types.stream().noneMatch(type -> type.isInstance(bean)));
        return beans;
    }

    /** Returns the class that declares a bean: its own, or the one with its factory method. */
    static Class<?> declarerOf(Object factory, Object name) {
        Object definition = Reflect.call(factory, "getBeanDefinition", name);
        // A bean's type may be another jar's: a proxy's interface, or what a factory makes.
        if (Reflect.is(definition, ANNOTATED)) {
            Object metadata = Reflect.call(definition, "getMetadata");
            Class<?> annotated = Reflect.type((String) Reflect.call(metadata, "getClassName"));
            if (annotated != null) {
                return annotated;
            }
        }
        Object owner = Reflect.call(definition, "getFactoryBeanName");
        return userClass(
                (Class<?>) Reflect.call(factory, "getType", owner == null ? name : owner, false));
    }

    private static Class<?> userClass(Class<?> type) {
        if (type != null && Proxy.isProxyClass(type)) {
            return type.getInterfaces()[0];
        }
        return type != null && type.getName().contains("$$") ? type.getSuperclass() : type;
    }

    private Gave of(Class<?> type) {
        return bySource.computeIfAbsent(Spring.sourceOf(type), source -> new Gave());
    }

    private void addBean(String name) {
        Class<?> declarer = declarerOf(factory, name);
        Class<?> type = userClass((Class<?>) Reflect.call(factory, "getType", name, false));
        if (type != null && mappings.stream().anyMatch(mapping -> mapping.isAssignableFrom(type))) {
            lazyRoutes |= !Reflect.test(factory, "containsSingleton", name);
        }
        if (declarer == null || declarer.getClassLoader() == null || isFramework(declarer)) {
            return;
        }
        of(declarer).beans.add(name);
        if (type == null) {
            return;
        }
        // A component that no scan finds is in use all the same if another jar's @Bean makes it.
        if (type != declarer && !isFramework(type) && isComponent(type)) {
            of(type).beans.add(name);
        }
        if (Reflect.type("org.springframework.context.ApplicationListener").isAssignableFrom(type)
                || hasListener(type.getAnnotations())) {
            of(declarer).listeners.add(type.getSimpleName());
        }
        for (Method method : methodsOf(type)) {
            if (hasListener(method.getAnnotations())) {
                of(declarer).listeners.add(type.getSimpleName() + "." + method.getName());
            }
        }
    }

    private boolean isComponent(Class<?> type) {
        Class<?> annotations =
                Reflect.type("org.springframework.core.annotation.AnnotatedElementUtils");
        return Reflect.test(annotations, "isAnnotated", type, component);
    }

    /** Spring's own are most of the beans, and never in a business jar. */
    private static boolean isFramework(Class<?> type) {
        return type.getName().startsWith("org.springframework.")
                && !type.getName().startsWith("org.springframework.samples.");
    }

    private static Method[] methodsOf(Class<?> type) {
        try {
            return type.getDeclaredMethods();
        } catch (LinkageError e) {
            return new Method[0]; // Spring cannot have read them either
        }
    }

    /** Those of events, AMQP, Kafka, JMS, RocketMQ and others are all named alike. */
    private static boolean hasListener(Annotation[] annotations) {
        for (Annotation annotation : annotations) {
            if (annotation.annotationType().getSimpleName().matches(".+Listeners?")) {
                return true;
            }
        }
        return false;
    }

    private void addRoutes(Object mapping) {
        for (Map.Entry<?, ?> route :
                ((Map<?, ?>) Reflect.call(mapping, "getHandlerMethods")).entrySet()) {
            Class<?> controller = (Class<?>) Reflect.call(route.getValue(), "getBeanType");
            if (isFramework(controller)) {
                continue;
            }
            List<Object> verbs =
                    Reflect.list(Reflect.call(route.getKey(), "getMethodsCondition"), "getMethods");
            if (verbs.isEmpty()) {
                verbs.add("ANY");
            }
            for (Object pattern : patternsOf(route.getKey())) {
                verbs.forEach(verb -> of(controller).routes.add(verb + " " + pattern));
            }
        }
    }

    private static Collection<Object> patternsOf(Object route) {
        Object patterns = Reflect.call(route, "getPatternsCondition");
        // Spring MVC has two kinds of pattern, and leaves one null.
        return patterns == null
                ? Reflect.list(route, "getPatternValues")
                : Reflect.list(patterns, "getPatterns");
    }

    private void addJobs(Object holder) {
        for (Object task : Reflect.list(holder, "getScheduledTasks")) {
            // That is CLASS.METHOD for an annotated method, CLASS$$Lambda or CLASS@HASH for others.
            String name = task.toString().replaceFirst("(\\$\\$Lambda|@).*", "");
            Class<?> type = Reflect.type(name);
            if (type == null && name.contains(".")) {
                type = Reflect.type(name.substring(0, name.lastIndexOf('.')));
            }
            if (type != null) {
                of(type).jobs.add(name.substring(type.getName().lastIndexOf('.') + 1));
            }
        }
    }

    private void addQuartzJobs(Object scheduler) {
        for (Object key :
                Reflect.list(
                        scheduler,
                        "getJobKeys",
                        Reflect.call(
                                Reflect.type("org.quartz.impl.matchers.GroupMatcher"),
                                "anyJobGroup"))) {
            Class<?> type =
                    (Class<?>)
                            Reflect.call(
                                    Reflect.call(scheduler, "getJobDetail", key), "getJobClass");
            of(type).jobs.add(type.getSimpleName());
        }
    }
}
