package dev.oodrel.runtime;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Makes one generation's objects into another's. An object whose class has kept its fields is
 * copied field by field, a bean becomes the bean of that name, and the rest is left to Java's
 * serialization. What holds nothing of a generation stays the object that it is.
 */
final class Converter {
    private final Generation from;
    private final Generation to;
    private Map<Object, Object> done = new IdentityHashMap<>();

    /** Set once it has met a class whose fields differ, so that a value may have been left out. */
    boolean reshaped;

    Converter(Generation from, Generation to) {
        this.from = from;
        this.to = to;
    }

    static boolean isPlain(Object value) {
        return value instanceof String
                || value instanceof Boolean
                || value instanceof Character
                || (value instanceof Number && Reflect.isOfTheJvm(value.getClass()));
    }

    /** Leaves no half-made copy behind for a later call to find. */
    Object convertWhole(Object value) throws Exception {
        Map<Object, Object> before = new IdentityHashMap<>(done);
        ClassLoader caller = Thread.currentThread().getContextClassLoader();
        to.enter(); // static initializers may run
        try {
            return convert(value);
        } catch (Exception | Error e) {
            done = before;
            throw e;
        } finally {
            Thread.currentThread().setContextClassLoader(caller);
        }
    }

    private Object convert(Object value) throws Exception {
        if (value == null || isPlain(value) || value.getClass() == Object.class) {
            return value;
        }
        if (!done.containsKey(value)) {
            done.put(value, make(value));
        }
        return done.get(value);
    }

    private Object make(Object value) throws Exception {
        String bean = from.spring.nameOf(value);
        if (bean != null) {
            return Reflect.call(to.spring.context, "getBean", bean);
        }
        if (value == from.spring.context) {
            return to.spring.context;
        }
        if (value instanceof Optional) {
            return Optional.ofNullable(convert(((Optional<?>) value).orElse(null)));
        }
        if (isCopied(value.getClass())) {
            return copy(value);
        }
        if (value instanceof Serializable) {
            return serialize(value);
        }
        String why = isOwn(value.getClass()) ? " cannot be copied field by field, and" : "";
        throw new Obstacle(value.getClass().getName() + why + " is not Serializable");
    }

    private boolean isOwn(Class<?> type) {
        return type.getClassLoader() instanceof GenerationLoader
                && type.getClassLoader() != to.loader;
    }

    private Class<?> counterpart(Class<?> type) throws ClassNotFoundException {
        return isOwn(type) ? Class.forName(type.getName(), false, to.loader) : type;
    }

    private boolean isCopied(Class<?> type) throws ClassNotFoundException {
        Class<?> base = type;
        while (!Reflect.isOfTheJvm(base)) {
            base = base.getSuperclass();
        }
        boolean open = base != type && !type.isArray() && (base == Object.class || isRecord(type));
        // The names of generated classes mean nothing in another generation.
        if (!open
                || type.isSynthetic()
                || type.getName().matches(".*(\\$\\$|\\$HibernateProxy).*")) {
            return false;
        }
        if (!isOwn(type)) {
            return !Serializable.class.isAssignableFrom(type);
        }
        boolean same = layoutOf(type).equals(layoutOf(counterpart(type)));
        reshaped |= !same;
        return same;
    }

    private static boolean isRecord(Class<?> type) {
        return type.getSuperclass().getName().equals("java.lang.Record");
    }

    static List<String> layoutOf(Class<?> type) {
        List<String> layout = new ArrayList<>();
        for (Field field : Reflect.fields(type)) {
            layout.add(
                    field.getDeclaringClass().getName()
                            + " "
                            + field.getGenericType().getTypeName()
                            + " "
                            + field.getName());
        }
        return layout;
    }

    private Object copy(Object value) throws Exception {
        Class<?> type = counterpart(value.getClass());
        Object copy = isRecord(type) ? null : allocate(type);
        if (copy != null) {
            done.put(value, copy); // its fields may lead back to it
        }
        boolean changed = type != value.getClass();
        List<Object> values = new ArrayList<>();
        for (Field field : Reflect.fields(value.getClass())) {
            Object before = field.get(value);
            Object after = convert(before);
            changed |= after != before;
            values.add(after);
        }
        if (!changed) {
            return value;
        }
        List<Field> fields = Reflect.fields(type);
        if (copy == null) {
            Constructor<?> canonical =
                    type.getDeclaredConstructor(
                            fields.stream().map(Field::getType).toArray(Class<?>[]::new));
            canonical.setAccessible(true);
            return canonical.newInstance(values.toArray());
        }
        for (int i = 0; i < fields.size(); i++) {
            fields.get(i).set(copy, values.get(i));
        }
        return copy;
    }

    private static Object allocate(Class<?> type) throws ReflectiveOperationException {
        return Reflect.call(
                Reflect.make("org.springframework.objenesis.ObjenesisStd", false),
                "newInstance",
                type);
    }

    private Object serialize(Object value) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Writer writer = new Writer(bytes, value);
        writer.writeObject(value);
        writer.flush();
        return writer.changed ? new Reader(bytes.toByteArray(), writer.aside).readObject() : value;
    }

    /** Stands in a stream for an object that was converted outside it. */
    private static final class Aside implements Serializable {
        private static final long serialVersionUID = 1;
        final int index;

        Aside(int index) {
            this.index = index;
        }
    }

    private final class Writer extends ObjectOutputStream {
        final List<Object> aside = new ArrayList<>();
        boolean changed;
        private final Object root;

        Writer(OutputStream bytes, Object root) throws IOException {
            super(bytes);
            this.root = root;
            enableReplaceObject(true);
        }

        @Override
        protected void annotateClass(Class<?> type) {
            changed |= isOwn(type);
        }

        @Override
        protected void annotateProxyClass(Class<?> type) {
            changed |= isOwn(type);
        }

        @Override
        protected Object replaceObject(Object value) throws IOException {
            if (value == root || isPlain(value)) {
                return value;
            }
            try {
                if (value instanceof Serializable
                        && !done.containsKey(value)
                        && from.spring.nameOf(value) == null
                        && !isCopied(value.getClass())) {
                    return value;
                }
                Object converted = convert(value);
                changed |= converted != value;
                aside.add(converted);
                return new Aside(aside.size() - 1);
            } catch (IOException | RuntimeException e) {
                throw e;
            } catch (Exception e) {
                throw new IOException(e);
            }
        }
    }

    private final class Reader extends ObjectInputStream {
        private final List<Object> aside;

        Reader(byte[] bytes, List<Object> aside) throws IOException {
            super(new ByteArrayInputStream(bytes));
            this.aside = aside;
            enableResolveObject(true);
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass described) throws ClassNotFoundException {
            return (Class<?>)
                    Reflect.call(
                            Reflect.type("org.springframework.util.ClassUtils"),
                            "forName",
                            described.getName(),
                            to.loader);
        }

        @Override
        protected Class<?> resolveProxyClass(String[] names) throws ClassNotFoundException {
            Class<?>[] interfaces = new Class<?>[names.length];
            for (int i = 0; i < names.length; i++) {
                interfaces[i] = Class.forName(names[i], false, to.loader);
            }
            return Proxy.newProxyInstance(to.loader, interfaces, (self, method, args) -> null)
                    .getClass();
        }

        @Override
        protected Object resolveObject(Object value) {
            return value instanceof Aside ? aside.get(((Aside) value).index) : value;
        }
    }
}
