package shop.rates;

import contracts.Rates;

import org.springframework.beans.factory.FactoryBean;
import org.springframework.stereotype.Component;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;

/** The type of its bean is another jar's. */
@Component("rates")
public class RatesFactory implements FactoryBean<Rates> {

    @Override
    public Rates getObject() {
        Class<?>[] types = {Rates.class};
        InvocationHandler handler = (self, method, args) -> method.invoke(this, args);
        return (Rates) Proxy.newProxyInstance(Rates.class.getClassLoader(), types, handler);
    }

    @Override
    public Class<?> getObjectType() {
        return Rates.class;
    }
}
