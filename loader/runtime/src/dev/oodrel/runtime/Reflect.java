package dev.oodrel.runtime;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Calls libraries by name. The runtime's class loader cannot see them, and so it links to no
 * version of any.
 */
final class Reflect {

    private static final ClassValue<Map<String, List<Method>>> METHODS =
            new ClassValue<Map<String, List<Method>>>() {
                @Override
                protected Map<String, List<Method>> computeValue(Class<?> type) {
                    return new ConcurrentHashMap<>();
                }
            };

    private Reflect() {}

    /** Returns null if the application lacks the class. */
    static Class<?> type(String name) {
        try {
            return Class.forName(name, false, Generation.current().loader);
        } catch (ClassNotFoundException | LinkageError e) {
            return null;
        }
    }

    /** Reports whether the value extends or implements a type with one of these names. */
    static boolean is(Object value, String... names) {
        if (value == null) {
            return false;
        }
        List<String> wanted = Arrays.asList(names);
        for (Class<?> type : supertypes(value.getClass())) {
            if (wanted.contains(type.getName())) {
                return true;
            }
        }
        return false;
    }

    /** Lists the type, its superclasses, and then all their interfaces. */
    static Set<Class<?>> supertypes(Class<?> type) {
        List<Class<?>> all = new ArrayList<>();
        for (Class<?> at = type; at != null; at = at.getSuperclass()) {
            all.add(at);
        }
        for (int i = 0; i < all.size(); i++) {
            all.addAll(Arrays.asList(all.get(i).getInterfaces()));
        }
        return new LinkedHashSet<>(all);
    }

    /** Calls a method of the target, or a static one if the target is a class. */
    static Object call(Object target, String name, Object... args) {
        Class<?> type = target instanceof Class ? (Class<?>) target : target.getClass();
        for (Method method : METHODS.get(type).computeIfAbsent(name, n -> methods(type, n))) {
            if (fits(method.getParameterTypes(), args)) {
                return invoke(method, target, args);
            }
        }
        throw new IllegalStateException(type.getName() + " has no method " + name);
    }

    static Object invoke(Method method, Object target, Object... args) {
        try {
            return method.invoke(target, args);
        } catch (InvocationTargetException e) {
            Throwable cause = e.getCause();
            throw cause instanceof RuntimeException
                    ? (RuntimeException) cause
                    : new IllegalStateException(cause);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Calls a method that returns a collection or an array. */
    static List<Object> list(Object target, String name, Object... args) {
        Object all = call(target, name, args);
        return new ArrayList<>(
                all instanceof Collection ? (Collection<?>) all : Arrays.asList((Object[]) all));
    }

    static boolean test(Object target, String name, Object... args) {
        return (Boolean) call(target, name, args);
    }

    static Object make(String name, Object... args) throws ReflectiveOperationException {
        for (Constructor<?> constructor : type(name).getConstructors()) {
            if (fits(constructor.getParameterTypes(), args)) {
                return constructor.newInstance(args);
            }
        }
        throw new NoSuchMethodException(name);
    }

    private static List<Method> methods(Class<?> type, String name) {
        List<Method> named = new ArrayList<>();
        for (Class<?> at : supertypes(type)) {
            for (Method method : at.getDeclaredMethods()) {
                if (method.getName().equals(name)) {
                    method.setAccessible(true);
                    named.add(method);
                }
            }
        }
        return named;
    }

    private static boolean fits(Class<?>[] parameters, Object[] args) {
        boolean fit = parameters.length == args.length;
        for (int i = 0; fit && i < args.length; i++) {
            fit =
                    args[i] == null
                            || MethodType.methodType(parameters[i])
                                    .wrap()
                                    .returnType()
                                    .isInstance(args[i]);
        }
        return fit;
    }

    /** Returns null if there is no such field. */
    static Field field(Object target, String name) {
        for (Class<?> at = target.getClass(); at != null; at = at.getSuperclass()) {
            try {
                Field field = at.getDeclaredField(name);
                field.setAccessible(true);
                return field;
            } catch (NoSuchFieldException e) {
                // A superclass may have it.
            }
        }
        return null;
    }

    /**
     * Lists the instance fields of a class and its superclasses, as far as those are not the JDK's.
     */
    static List<Field> fields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> at = type; at != null && !isOfTheJvm(at); at = at.getSuperclass()) {
            for (Field field : at.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    field.setAccessible(true);
                    fields.add(field);
                }
            }
        }
        return fields;
    }

    static boolean isOfTheJvm(Class<?> type) {
        return !(type.getClassLoader() instanceof JarLoader);
    }

    static Object get(Object target, String name) throws IllegalAccessException {
        return field(target, name).get(target);
    }

    static void set(Object target, String name, Object value) throws IllegalAccessException {
        field(target, name).set(target, value);
    }

    /** Implements interfaces. The handler also gets toString, but not equals and hashCode. */
    static Object proxy(InvocationHandler handler, Class<?>... interfaces) {
        InvocationHandler withIdentity =
                (self, method, args) -> {
                    if (method.getDeclaringClass() != Object.class
                            || method.getName().equals("toString")) {
                        return handler.invoke(self, method, args == null ? new Object[0] : args);
                    }
                    return args == null
                            ? (Object) System.identityHashCode(self)
                            : (Object) (self == args[0]);
                };
        return Proxy.newProxyInstance(interfaces[0].getClassLoader(), interfaces, withIdentity);
    }
}
