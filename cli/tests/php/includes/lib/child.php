<?php
class Child extends Base {}
