<?php
namespace Shop;

final class Coupon {}
