package dev.oodrel.runtime;

import java.util.ConcurrentModificationException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One session's attributes. Whichever generation asks finds them as objects of its own classes. */
final class Attributes extends ConcurrentHashMap<String, Object> {
    private static final long serialVersionUID = 1;

    /** A request may be changing a collection while it is read. */
    private static final int TRIES = 5;

    private transient volatile Generation owner = Generation.current();

    Attributes(Map<?, ?> earlier) {
        earlier.forEach((name, value) -> super.put((String) name, value));
    }

    @Override
    public Object get(Object name) {
        return Generation.current() == owner ? super.get(name) : getForAnother((String) name);
    }

    private synchronized Object getForAnother(String name) {
        if (claim()) {
            return super.get(name);
        }
        try {
            return convert(new Converter(owner, Generation.current()), name, super.get(name));
        } catch (Obstacle e) {
            return super.get(name); // the caller sees a class that is not its own
        }
    }

    @Override
    public synchronized Object put(String name, Object value) {
        if (claim()) {
            return super.put(name, value);
        }
        return store(new Converter(Generation.current(), owner), name, value);
    }

    @Override
    public synchronized Object remove(Object name) {
        claim();
        return super.remove(name);
    }

    /**
     * Returns false for a retired caller whose classes cannot hold all that newer code has stored.
     * It gets copies.
     */
    private boolean claim() {
        Generation caller = Generation.current();
        if (caller == owner || caller.closed) {
            return true;
        }
        if (caller.retired && !owner.retired && !fitsWhole(caller)) {
            return false;
        }
        passTo(caller);
        return true;
    }

    private boolean fitsWhole(Generation old) {
        Converter converter = new Converter(owner, old);
        try {
            forEach((name, value) -> convert(converter, name, value));
            return !converter.reshaped;
        } catch (Obstacle e) {
            return false;
        }
    }

    synchronized void leave(Generation old) {
        if (owner == old && old != Generations.serving) {
            passTo(Generations.serving);
        }
    }

    private void passTo(Generation next) {
        Converter converter = new Converter(owner, next);
        forEach((name, value) -> store(converter, name, value));
        owner = next;
    }

    /** A value that cannot be converted has come since the check. */
    private Object store(Converter converter, String name, Object value) {
        try {
            return super.put(name, convert(converter, name, value));
        } catch (Obstacle e) {
            System.err.println("oodrel: dropped in the reload: " + e.getMessage());
            return super.remove(name);
        }
    }

    synchronized void checkCarryOver(Generation next) {
        Converter converter = new Converter(owner, next);
        for (Entry<String, Object> attribute : entrySet()) {
            convert(converter, attribute.getKey(), attribute.getValue());
            try {
                SessionBeans.checkWiring(attribute.getKey(), attribute.getValue(), owner, next);
            } catch (Obstacle | ReflectiveOperationException e) {
                throw notCarried(attribute.getKey(), e);
            }
        }
    }

    private static Object convert(Converter converter, String name, Object value) {
        for (int tried = 1; ; tried++) {
            try {
                return converter.convertWhole(value);
            } catch (Exception | LinkageError | StackOverflowError e) {
                if (!(e instanceof ConcurrentModificationException) || tried == TRIES) {
                    throw notCarried(name, e);
                }
            }
        }
    }

    private static Obstacle notCarried(String name, Throwable failure) {
        String cause = failure instanceof Obstacle ? failure.getMessage() : failure.toString();
        return new Obstacle("the session attribute " + name + " cannot be carried over: " + cause);
    }
}
