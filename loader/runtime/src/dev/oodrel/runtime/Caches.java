package dev.oodrel.runtime;

import java.beans.Introspector;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The caches in which the shared libraries keep classes, and so their loaders. Each fills again as
 * it is asked.
 */
final class Caches {
    /** These have static caches with strong references. */
    private static final String[] KEEPERS = {
        "org.springframework.data.util.ClassTypeInformation",
        "org.springframework.data.util.TypeDiscoverer",
        "org.springframework.data.core.ClassTypeInformation",
        "org.springframework.data.core.TypeDiscoverer",
        "org.springframework.security.core.annotation.SecurityAnnotationScanners",
    };

    /** A map's hash follows its contents, so the maps themselves cannot be in a set. */
    private static final Set<Reference<Map<?, ?>>> SOFT = ConcurrentHashMap.newKeySet();

    private static volatile Reference<Map<?, ?>> last = new WeakReference<>(null);

    /** SpEL's property accessors. Thymeleaf has one in a static field. */
    private static final Set<Object> ACCESSORS =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private Caches() {}

    static void noteAccessor(Object accessor) {
        ACCESSORS.add(accessor);
    }

    /** Called for each segment of one of Spring's maps that is being made. */
    static void note(Map<?, ?> map) throws IllegalAccessException {
        if (last.get() != map && Reflect.get(map, "referenceType").toString().equals("SOFT")) {
            last = new WeakReference<>(map);
            SOFT.add(last);
        }
    }

    static void clear() throws IllegalAccessException {
        // A soft reference may be cleared at any time, so nothing can depend on these.
        for (Reference<Map<?, ?>> reference : SOFT) {
            Map<?, ?> map = reference.get();
            if (map == null) {
                SOFT.remove(reference);
            } else if (Reflect.get(map, "segments") != null) { // else it is still being made
                map.clear();
            }
        }
        for (String name : KEEPERS) {
            clearFieldsOf(Launcher.libraries.loaded(name));
        }
        for (Object accessor : ACCESSORS.toArray()) {
            for (Field field : Reflect.fields(accessor.getClass())) {
                if (field.getName().endsWith("Cache") && field.get(accessor) instanceof Map) {
                    ((Map<?, ?>) field.get(accessor)).clear();
                }
            }
        }
        Introspector.flushCaches();
    }

    private static void clearFieldsOf(Class<?> keeper) throws IllegalAccessException {
        if (keeper == null) {
            return;
        }
        for (Field field : keeper.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers())
                    && field.getName().matches("(?i).*(cache|scanners)")) {
                field.setAccessible(true);
                Object cache = field.get(null);
                if (cache instanceof Map) {
                    ((Map<?, ?>) cache).clear();
                } else {
                    Reflect.call(cache, "clear");
                }
            }
        }
    }
}
