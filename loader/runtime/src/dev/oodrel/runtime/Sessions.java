package dev.oodrel.runtime;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The HTTP sessions of one of Tomcat's contexts. The managers of all generations keep theirs in
 * this one map, so a login that ends on the old code is known to the new.
 */
final class Sessions extends ConcurrentHashMap<String, Object> {
    private static final long serialVersionUID = 1;
    private static final String MANAGER = "org.apache.catalina.session.StandardManager";
    private static final Map<String, Sessions> ALL = new ConcurrentHashMap<>();

    /** The serving generation's. */
    private transient volatile Object manager;

    private Sessions() {}

    static void attach(String context, Object manager, Generation generation)
            throws IllegalAccessException {
        if (!manager.getClass().getName().equals(MANAGER)) {
            generation.obstruct("its sessions are kept by " + manager.getClass().getName());
            return;
        }
        Sessions shared = ALL.computeIfAbsent(context, first -> new Sessions());
        if (generation.isFirst()) { // it may have read some from a file
            ((Map<?, ?>) Reflect.get(manager, "sessions"))
                    .forEach((id, session) -> shared.put((String) id, session));
        }
        Reflect.set(manager, "sessions", shared);
        shared.manager = manager;
        shared.values().forEach(session -> Reflect.call(session, "setManager", manager));
    }

    /** Takes all from a generation that is about to close, which would end its sessions. */
    static void detach(Object manager, Generation old) throws IllegalAccessException {
        Object kept =
                Reflect.field(manager, "sessions") == null
                        ? null
                        : Reflect.get(manager, "sessions");
        if (!(kept instanceof Sessions) || ((Sessions) kept).manager == manager) {
            ALL.values().removeIf(sessions -> sessions == kept); // no later context has its path
            return;
        }
        Sessions shared = (Sessions) kept;
        for (Object session : shared.values()) {
            Reflect.call(session, "setManager", shared.manager);
            attributesOf(session).leave(old);
        }
        Reflect.set(manager, "sessions", new ConcurrentHashMap<>());
    }

    static void checkCarryOver(Generation next) throws IllegalAccessException {
        for (Sessions sessions : ALL.values()) {
            for (Object session : sessions.values()) {
                attributesOf(session).checkCarryOver(next);
            }
        }
    }

    private static Attributes attributesOf(Object session) throws IllegalAccessException {
        return (Attributes) Reflect.get(session, "attributes");
    }

    @Override
    public Object put(String id, Object session) {
        try {
            Map<?, ?> attributes = (Map<?, ?>) Reflect.get(session, "attributes");
            if (!(attributes instanceof Attributes)) {
                Reflect.set(session, "attributes", new Attributes(attributes));
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
        return super.put(id, session);
    }
}
