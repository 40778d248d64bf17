package dev.oodrel.runtime;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.util.Arrays;

/**
 * Starts a generation as Spring Boot's launcher starts an application, on the class path that it
 * finds.
 */
final class Launcher {
    private static final String PATH = "loader.path";
    private static final String CLASS_PATH = "java.class.path";
    private static final String EXPECT = "ooder.biz.expect";

    static volatile Libraries libraries;

    private static Class<?> type;
    private static String[] arguments;
    private static String mainClass;
    private static String firstPath;
    private static String firstClassPath;

    private Launcher() {}

    /** Returns null unless the JVM was started for reloads. */
    static String firstTree() {
        return System.getenv("OODREL_TREE");
    }

    static void launches(String[] given) {
        arguments = given.clone();
    }

    /** Returns the loader to use in place of the one that the launcher has made. */
    static Object replace(Object launcher, Object made) throws Exception {
        if (!launcher.getClass()
                        .getName()
                        .matches("org\\.springframework\\..*\\.(Properties|Jar)Launcher")
                || !made.getClass().getName().startsWith("org.springframework.boot.loader.")) {
            return made;
        }
        Generation first = Generations.serving;
        URL[] classPath = ((URLClassLoader) made).getURLs();
        type = launcher.getClass();
        mainClass = (String) Reflect.call(launcher, "getMainClass");
        firstPath = System.getProperty(PATH);
        if (firstPath != null) {
            first.properties.put(PATH, firstPath);
        }
        BootJar.begin(firstTree());
        firstClassPath = System.getProperty(CLASS_PATH);
        first.properties.put(CLASS_PATH, firstClassPath);
        first.properties.put(EXPECT, System.getProperty(EXPECT, ""));
        libraries =
                new Libraries(
                        platformOf(classPath),
                        Paths.get(System.getenv("OODREL_LIBRARIES")),
                        mainClass);
        first.loader = new GenerationLoader(first, classPath, libraries);
        first.own.add(Thread.currentThread(), mainClass);
        Channel.report("serving", first.describe());
        return first.loader;
    }

    private static URL[] platformOf(URL[] classPath) {
        return Arrays.stream(classPath).filter(url -> !isOwn(url, firstTree())).toArray(URL[]::new);
    }

    /** Reports a domain or business entry of that tree. */
    static boolean isOwn(URL entry, String tree) {
        String name = "/" + new File(tree).getName();
        String text = entry.toString();
        return text.contains(name + "/lib/biz/") || text.contains(name + "/lib/domain/");
    }

    static void prepare(Generation next, String expectedJars) throws Exception {
        if (firstPath != null) {
            next.properties.put(PATH, firstPath.replace(firstTree() + "/", next.tree + "/"));
        }
        next.properties.put(EXPECT, expectedJars);
        next.bootJar = BootJar.of(next.tree);
        // Spring searches this path for classpath*: patterns that begin with a wildcard.
        next.properties.put(
                CLASS_PATH,
                next.bootJar == null
                        ? firstClassPath
                        : next.bootJar.inPlaceOfFirst(firstClassPath));
        System.getProperties().putAll(next.properties);
        URL[] classPath = findClassPath(next.bootJar);
        for (int i = 0; i < classPath.length; i++) {
            classPath[i] = asAtFirst(classPath[i], next.tree);
            if (next.bootJar != null) {
                classPath[i] = next.bootJar.asAtFirst(classPath[i], libraries.entries);
            }
        }
        next.loader = new GenerationLoader(next, classPath, libraries);
    }

    private static URL[] findClassPath(BootJar bootJar) throws Exception {
        Object launcher = type.getConstructor().newInstance();
        boolean classic = !type.getName().contains(".launch.");
        if (bootJar != null) {
            bootJar.giveTo(launcher, classic);
        }
        Object entries =
                Reflect.call(
                        launcher, classic ? "getClassPathArchivesIterator" : "getClassPathUrls");
        return ((URLClassLoader) Reflect.call(launcher, "createClassLoader", entries)).getURLs();
    }

    /** A platform jar keeps its first path, under which the JVM has it open and cached. */
    private static URL asAtFirst(URL entry, String tree) throws IOException {
        String name = "/" + new File(tree).getName() + "/lib/";
        String text = entry.toString();
        int at = text.lastIndexOf(name);
        if (at < 0
                || isOwn(entry, tree)
                || (entry.getProtocol().equals("file") && text.endsWith("/"))) {
            return entry;
        }
        String first =
                text.substring(0, at)
                        + "/"
                        + new File(firstTree()).getName()
                        + "/lib/"
                        + text.substring(at + name.length());
        return libraries.entries.getOrDefault(first, entry);
    }

    static Thread start(Generation next) {
        Thread main = new Thread(() -> run(next), "main");
        main.setDaemon(false); // the threads that it starts take after it
        main.setContextClassLoader(next.loader);
        main.start();
        next.own.add(main, mainClass);
        return main;
    }

    private static void run(Generation next) {
        try {
            Method main = mainOf(Class.forName(mainClass, false, next.loader));
            main.setAccessible(true);
            main.invoke(
                    null,
                    main.getParameterCount() == 0
                            ? new Object[0]
                            : new Object[] {arguments.clone()});
        } catch (InvocationTargetException e) {
            next.spring.fails(e.getCause());
        } catch (Throwable e) {
            next.spring.fails(e);
        }
    }

    private static Method mainOf(Class<?> application) throws NoSuchMethodException {
        try {
            return application.getDeclaredMethod("main", String[].class);
        } catch (NoSuchMethodException e) {
            return application.getDeclaredMethod("main"); // since Java 25
        }
    }
}
