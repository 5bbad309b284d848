<?php
class Base {}
