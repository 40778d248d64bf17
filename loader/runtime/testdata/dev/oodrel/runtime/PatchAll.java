package dev.oodrel.runtime;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Has the JVM verify each class of some jars with all its methods hooked, then damages each. */
public final class PatchAll extends ClassLoader {
    private final Map<String, byte[]> classes;

    private PatchAll(Map<String, byte[]> classes) {
        super(ClassLoader.getPlatformClassLoader());
        this.classes = classes;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = classes.get(name);
        if (bytes == null) {
            throw new ClassNotFoundException(name);
        }
        return defineClass(name, bytes, 0, bytes.length);
    }

    public static void main(String[] jars) throws Exception {
        Map<String, byte[]> originals = read(jars);
        Map<String, byte[]> patched = new TreeMap<>();
        ClassLoader plain = new PatchAll(originals);
        Random random = new Random(1);
        int refused = 0;
        for (Map.Entry<String, byte[]> original : originals.entrySet()) {
            List<Hook> hooks = hooksOf(plain.loadClass(original.getKey()));
            patched.put(original.getKey(), new Patcher(original.getValue(), hooks).patch());
            for (int round = 0; round < 20; round++) {
                byte[] damaged = original.getValue().clone();
                damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
                try {
                    new Patcher(damaged, hooks).patch();
                } catch (IOException | RuntimeException e) { // what the transformer catches
                    refused++;
                }
            }
        }
        ClassLoader hooked = new PatchAll(patched);
        for (String name : patched.keySet()) {
            hooked.loadClass(name).getDeclaredMethods(); // this links it
        }
        System.out.println(patched.size() + " verified, " + refused + " refused");
    }

    private static List<Hook> hooksOf(Class<?> type) throws ReflectiveOperationException {
        Constructor<?> make = Hook.class.getDeclaredConstructors()[0];
        make.setAccessible(true);
        List<Hook> hooks = new ArrayList<>();
        for (Method method : type.getDeclaredMethods()) {
            StringBuilder parameters = new StringBuilder("(");
            for (Class<?> parameter : method.getParameterTypes()) {
                parameters.append(parameter.descriptorString());
            }
            if (!Modifier.isStatic(method.getModifiers())) {
                hooks.add(
                        (Hook)
                                make.newInstance(
                                        "test",
                                        "",
                                        method.getName(),
                                        parameters + ")",
                                        0,
                                        0,
                                        null));
            }
        }
        return hooks;
    }

    private static Map<String, byte[]> read(String[] jars) throws IOException {
        Map<String, byte[]> classes = new TreeMap<>();
        for (String jar : jars) {
            try (ZipFile archive = new ZipFile(jar)) {
                for (ZipEntry entry : Collections.list(archive.entries())) {
                    if (entry.getName().matches("com/.*\\.class")) {
                        String name = entry.getName().replace(".class", "").replace('/', '.');
                        classes.put(name, archive.getInputStream(entry).readAllBytes());
                    }
                }
            }
        }
        return classes;
    }
}
