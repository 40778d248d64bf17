package shop.optional;

import contracts.BizService;
import contracts.DevOnly;

@BizService
@DevOnly
public class ByOwnAnnotation {}
