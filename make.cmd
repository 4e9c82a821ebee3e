@echo off
rem The Makefile's main targets, for Windows. Usage: .\make TARGET [ARGUMENT...]
setlocal
cd /d "%~dp0"
if not defined PYTHON set PYTHON=python
%PYTHON% packaging\make_on_windows.py %*
exit /b %errorlevel%
